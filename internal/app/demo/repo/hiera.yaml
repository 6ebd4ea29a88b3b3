version: 5
hierarchy:
  - name: Every host
    path: common.yaml
