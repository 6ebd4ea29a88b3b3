# Example Prometheus rules for hosts that set metrics.address, scraped as the job "pullet".
groups:
  - name: pullet
    rules:
      - alert: PulletStale
        expr: pullet_state{state="stale"} == 1 unless on (instance) pullet_held == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is not on the commit that it should be; 'pullet status' says why"
      - alert: PulletFailed
        expr: pullet_state{state="failed"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Runs on {{ $labels.instance }} are failing; 'pullet report' says where"
      - alert: PulletPaused
        expr: pullet_state{state="paused"} == 1
        for: 12h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.instance }} has been paused for half a day"
      - alert: PulletHeld
        expr: pullet_held == 1
        for: 6h
        labels: { severity: info }
        annotations:
          summary: "A rollout has held {{ $labels.instance }} for six hours; 'pullet rollout' says who it waits for"
      - alert: PulletDown
        expr: up{job="pullet"} == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "pullet on {{ $labels.instance }} does not answer"
