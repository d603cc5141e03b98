# The probes need no rule, since a pod's own Kubernetes node can always reach it. Nor does `kubectl port-forward`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: word-count
spec:
  podSelector:
    matchLabels: {app: word-count}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: word-count}
      ports: [{port: cluster}, {port: http}]
    # Prometheus. Change the namespace if yours runs in another, and add any other client of the API.
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
          podSelector:
            matchLabels: {app.kubernetes.io/name: prometheus}
      ports: [{port: http}]
