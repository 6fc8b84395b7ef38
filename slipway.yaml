# yaml-language-server: $schema=./schemas/config.schema.json
# What `npx cdk deploy` installs from this checkout. Put your own services here, or let `slipway init` write them.
services:
  - cluster: prod
    service: web
    family: web
    roles: [web-task, web-execution]
    repositories:
      - name: web
        tags:
          - semver: ">=1.0.0"
