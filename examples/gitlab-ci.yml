# Copy into .gitlab-ci.yml. It needs no GPU: the plugin only explains what it would run on one.
gpu-coverage:
  image: golang:1.26-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # The repository in which you keep gpudoctor.
    GPUDOCTOR_REPOSITORY: https://gitlab-ci-token:$CI_JOB_TOKEN@$CI_SERVER_HOST/YOUR-GROUP/gpudoctor.git
    PLUGIN: com.nvidia:rapids-4-spark_2.12:25.04.0
  cache:
    key: rapids-25.04.0
    paths: [plugin]
  before_script:
    - apt-get update && apt-get install -y openjdk-17-jre-headless maven python3-venv
    - python3 -m venv /tmp/venv && . /tmp/venv/bin/activate && pip install pyspark==3.5.5 pytest
    - test -d plugin || mvn --quiet dependency:copy -Dartifact="$PLUGIN" -DoutputDirectory=plugin
    - git clone --depth 1 "$GPUDOCTOR_REPOSITORY" /tmp/gpudoctor && go install -C /tmp/gpudoctor ./cmd/gpudoctor
  script:
    - >-
      gpudoctor run --predicted --plugin-jar plugin/rapids-4-spark_2.12-25.04.0.jar
      --baseline gpu-baseline.yaml --save gpu-junit.xml --save gpu-report.html -- pytest tests
  artifacts:
    when: always
    expose_as: GPU coverage
    paths: [gpu-report.html]
    reports:
      junit: gpu-junit.xml
