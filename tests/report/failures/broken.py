import not_installed

agent = not_installed.build()
