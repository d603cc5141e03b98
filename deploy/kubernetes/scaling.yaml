apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: word-count
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: word-count}
  minReplicas: 3
  # More nodes than tasks do no more work.
  maxReplicas: 8
  metrics:
    # The sum over all tasks, divided by the number of nodes.
    - type: External
      external:
        metric:
          name: millrace_lag
          selector:
            matchLabels: {app: word-count}
        target: {type: AverageValue, averageValue: 500k}
  # Each step moves state, so they are few and far apart.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 60
      policies: [{type: Pods, value: 2, periodSeconds: 120}]
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
