# requirements.txt lists what the agent needs, and specrunner by its path or git URL.
specs:
  image: python:3.12
  script:
    - python3 -m venv .venv
    - .venv/bin/pip install -q -r requirements.txt
    - .venv/bin/specrunner specs/ --html specrunner-results/report.html
  artifacts:
    when: always
    paths: [specrunner-results/]
    reports:
      junit: specrunner-results/junit.xml
