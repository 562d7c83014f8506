name: Specs
on: [push, pull_request]
permissions:
  contents: read
jobs:
  specs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "VERSION"
      - env:
          SPECRUNNER_SOURCE: ${{ vars.SPECRUNNER_SOURCE }}
        run: |
          INSTALL
      # Failures are shown on their spec lines and in the job's summary.
      - run: .venv/bin/specrunner specs/ --html specrunner-results/report.html
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: specrunner-results
          path: specrunner-results/
