# slipway.yaml
# Slipway's stack and staging are in 111122223333, us-east-1. Production is in 444455556666, in two regions.
services:
  - cluster: staging
    service: web
    repositories: [{ name: shop }]
    roles: [web-task, web-execution]
    verify:
      bake: 2m
      alarms: [staging-errors]
      lambda: staging-smoke-test

  - cluster: prod
    service: worker
    account: "444455556666"
    roleArn: arn:aws:iam::444455556666:role/slipway
    repositories: [{ name: shop }] # its own account's and region's, which ECR replication fills
    roles: [worker-task, worker-execution]

  - cluster: prod
    service: api # blue/green, through CodeDeploy
    account: "444455556666"
    roleArn: arn:aws:iam::444455556666:role/slipway
    repositories: [{ name: shop }]
    roles: [api-task, api-execution]

  - cluster: prod
    service: web
    account: "444455556666"
    region: eu-west-1
    roleArn: arn:aws:iam::444455556666:role/slipway
    repositories: [{ name: shop }]
    roles: [web-task, web-execution]

releases:
  - name: shop
    repositories: [shop]
    tags: [{ glob: "v*" }]
    rollback: true
    waves:
      - name: staging
        before: [{ command: [bin/migrate] }]
        services: [staging/web]
      - name: production
        approval: { timeout: 8h }
        before: [{ command: [bin/migrate] }]
        services: [prod/worker, prod/api, prod/web]
