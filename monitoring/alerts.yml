# Prometheus's alerting rules for the output of "corral metrics".
groups:
  - name: corral
    rules:
      - alert: CorralDown
        expr: corral_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: corrald does not answer on {{ $labels.instance }}
          description: New steps of Slurm's run unguarded. See "systemctl status corrald".
      - alert: CorralNodeSilent
        expr: present_over_time(corral_up[1d]) unless corral_up
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has stopped reporting corral''s metrics'
          description: The node or its exporter is down, or corral's file is gone.
      - alert: CorralMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*corral\\.prom"} > 300
        labels: {severity: warning}
        annotations:
          summary: corral's metrics are no longer written on {{ $labels.instance }}
          description: See "systemctl status corral-metrics.timer corral-metrics.service".
      - alert: CorralFault
        expr: corral_node_fault > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: corral has a fault of the kind {{ $labels.kind }} on {{ $labels.instance }}
          description: Run "corral doctor" there.
      - alert: CorralNodeDrained
        expr: corral_node_drained == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: corral has drained {{ $labels.instance }}
          description: '"corral node" gives the reason.'
      - alert: CorralStepsUnguarded
        expr: increase(corral_slurm_steps_unguarded_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Steps of Slurm's ran without a keeper on {{ $labels.instance }}
          description: They may have left processes, and may have no record. Run "corral doctor".
      - alert: CorralStepsLost
        expr: increase(corral_slurm_steps_lost_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A slurmstepd or a keeper has died on {{ $labels.instance }}
          description: See "corral acct -a -s lost".
      - alert: CorralJobsUnconfirmed
        expr: increase(corral_slurm_jobs_unconfirmed_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: slurmctld did not say how jobs ended on {{ $labels.instance }}
          description: Their state is that of their script, and may differ from sacct's.
      - alert: CorralEnergyDown
        expr: corral_energy_up == 0 and on (instance) max_over_time(corral_energy_up[1d]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: corral-energyd has stopped answering on {{ $labels.instance }}
          description: Jobs get a gap in their energy. See "systemctl status corral-energyd".
      - alert: CorralEnergyGap
        expr: rate(corral_node_energy_gap_seconds_total[15m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No meter covers {{ $labels.instance }} for much of the time
          description: '"corral energy" gives each meter''s last error.'
      - alert: CorralMeterFailing
        expr: corral_meter_up{scope!="detail"} == 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: The meter {{ $labels.meter }} fails on {{ $labels.instance }}
          description: '"corral energy" gives its last error.'
      - alert: CorralJobIdle
        expr: >-
          (rate(corral_job_cpu_user_seconds_total[30m])
            + rate(corral_job_cpu_system_seconds_total[30m])) / corral_job_cpus < 0.01
          and corral_job_cpus >= 4
        for: 1h
        labels: {severity: info}
        annotations:
          summary: >-
            Job {{ or $labels.slurm_job_id $labels.job_id }} uses under 1% of its CPUs
            on {{ $labels.instance }}
          description: See "corral status" there.
      - alert: CorralGPUIdle
        expr: max_over_time(corral_job_gpu_busy_ratio[30m]) < 0.01 and corral_job_gpu_busy_ratio
        for: 1h
        labels: {severity: info}
        annotations:
          summary: >-
            Job {{ or $labels.slurm_job_id $labels.job_id }} holds {{ $labels.gpu }}
            on {{ $labels.instance }}, and does not use it
          description: See "corral status" there.
