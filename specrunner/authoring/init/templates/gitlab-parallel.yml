.specrunner:
  image: python:VERSION
  before_script:
    - INSTALL

specs:
  extends: .specrunner
  parallel: 3
  script:
    # Exit code 1 is a failed test, which a pass rate may tolerate. The merge job decides.
    - >-
      .venv/bin/specrunner specs/ --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --json "specrunner-shards/$CI_NODE_INDEX.json" || test $? = 1
  artifacts:
    when: always
    paths: [specrunner-shards/]

merge:
  extends: .specrunner
  needs: [specs]
  # Also when a shard has crashed, so that the report names it.
  when: always
  script:
    - .venv/bin/specrunner merge specrunner-shards/*.json --html specrunner-results/report.html
  artifacts:
    when: always
    paths: [specrunner-results/]
    reports:
      junit: specrunner-results/junit.xml
