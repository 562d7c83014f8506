specs:
  image: python:VERSION
  script:
    - INSTALL
    - .venv/bin/specrunner specs/ --html specrunner-results/report.html
  artifacts:
    when: always
    paths: [specrunner-results/]
    reports:
      junit: specrunner-results/junit.xml
