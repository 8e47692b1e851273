# Save as .gitlab-ci.yml, and set the CI variable SALCHECK_ARCHIVE to the address of a release archive.
variables:
  SALCHECK_CACHE_DIR: .salcheck-cache

default:
  image: buildpack-deps:stable-curl
  before_script:
    - curl --fail --silent --show-error --location "$SALCHECK_ARCHIVE" | tar -xz --strip-components=1 -C /opt
    - export PATH="/opt/bin:$PATH"

check:
  parallel: 3
  cache:
    key: salcheck-$CI_NODE_INDEX
    paths: [.salcheck-cache]
  script:
    # The merged report decides, and it fails if a shard's report is missing or unreadable.
    - salcheck models --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --format json > "shard-$CI_NODE_INDEX.json" || true
  artifacts:
    paths: ["shard-*.json"]

report:
  needs: [check]
  script:
    - salcheck merge shard-*.json --format junit > junit.xml || true
    - salcheck merge shard-*.json --report report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml
