# docs/deploying.md names the three secrets to make first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nodes.yaml
  - network-policy.yaml
  # These two need the Prometheus Operator, and an adapter that serves millrace_lag as an external metric.
  # Without them, leave both out and use `kubectl scale`.
  - monitoring.yaml
  - scaling.yaml
images:
  - name: word-count
    newName: registry.example.com/word-count
    newTag: "1"
