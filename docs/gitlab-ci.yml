# The gate on GitLab merge requests. Replace URL and REV with floor-gate's git repository and a commit.
# This sample has not run on GitLab itself.
floor-gate:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    # Only for data in Git LFS: apt-get update && apt-get install -y git-lfs
    - python -I -m pip install --quiet "git+URL@REV"
  script:
    # -I keeps a merge request's files from shadowing any module.
    # A merged results pipeline checks out a merge with the target branch, whose tip is then the base.
    - >-
      python -I -m floor_gate check --fetch --junit floor-gate.xml
      --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
  artifacts:
    when: always
    reports:
      junit: floor-gate.xml
