apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: word-count
spec:
  selector:
    matchLabels: {app: word-count}
  podTargetLabels: [app]
  podMetricsEndpoints:
    - port: http
      interval: 15s
      scheme: https
      tlsConfig:
        ca:
          secret: {name: word-count-tls, key: ca.pem}
        # The certificate names the application id, not a pod's address.
        serverName: word-count.millrace.internal
      authorization:
        credentials: {name: word-count-metrics, key: token}
