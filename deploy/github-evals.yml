# A GitHub Actions job for the repository that holds your gatehouse.toml. Save it as .github/workflows/evals.yml.
# Set the variable GATEHOUSE_SOURCE to what pip should install, such as git+https://HOST/PATH/gatehouse.git@COMMIT.
name: evals
on: pull_request
permissions:
  contents: read

jobs:
  evals:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$GATEHOUSE_SOURCE"
        env:
          GATEHOUSE_SOURCE: ${{ vars.GATEHOUSE_SOURCE }}
      - name: Fail below the pass rate, and name what regressed
        run: >-
          gatehouse eval evals/tasks.yaml --min-pass-rate 0.9 --repeat 3 --no-servers
          --baseline evals/baseline.json --json report/evals.json --junit report/evals.xml
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # Each ${NAME} in the configuration needs a value. No channel is opened, so a made-up token will do.
          TELEGRAM_BOT_TOKEN: "0:unused"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: evals
          path: report/
