# Copy to .github/workflows/gpu.yml. It needs no GPU: the plugin only explains what it would run on one.
name: GPU coverage
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gpu-coverage:
    runs-on: ubuntu-latest
    env:
      PLUGIN: com.nvidia:rapids-4-spark_2.12:25.04.0
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install pyspark==3.5.5 pytest
      - id: plugin
        uses: actions/cache@v4
        with:
          path: plugin
          key: ${{ env.PLUGIN }}
      - if: steps.plugin.outputs.cache-hit != 'true'
        run: mvn --quiet dependency:copy -Dartifact="$PLUGIN" -DoutputDirectory=plugin
      # The repository in which you keep gpudoctor.
      - uses: YOUR-ORG/gpudoctor@main
        with:
          args: >-
            run --predicted --plugin-jar plugin/rapids-4-spark_2.12-25.04.0.jar
            --baseline gpu-baseline.yaml -- pytest tests
          comment: true
