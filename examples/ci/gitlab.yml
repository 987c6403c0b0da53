# Save as .gitlab-ci.yml in a repository made from `bellmark handout`.
check:
  image: python:3.13-slim
  timeout: 15 minutes
  script:
    - pip install --quiet -r requirements.txt
    - python check.py --junit report.xml
  artifacts:
    when: always
    reports:
      junit: report.xml
