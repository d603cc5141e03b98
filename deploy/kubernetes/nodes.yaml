apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: word-count
spec:
  # It has no `replicas`, so that applying it again does not undo the scaling.
  serviceName: word-count
  podManagementPolicy: Parallel
  # Lets standbys catch up between one node's restart and the next.
  minReadySeconds: 20
  selector:
    matchLabels: {app: word-count}
  template:
    metadata:
      labels: {app: word-count}
    spec:
      # On SIGTERM a node works on while others warm its tasks, for the drain timeout at most.
      terminationGracePeriodSeconds: 150
      # A service's variables could be taken for settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: word-count}
      containers:
        - name: node
          image: word-count
          env:
            - {name: MILLRACE_REQUIRE_BROKER, value: "true"}
            - {name: MILLRACE_CONFIG, value: /etc/millrace/settings/application.properties}
            - {name: MILLRACE_HTTP_TOKEN_FILE, value: /etc/millrace/settings/token}
            - {name: MILLRACE_HTTP_METRICS_TOKEN_FILE, value: /etc/millrace/metrics/token}
            - {name: MILLRACE_DRAIN_TIMEOUT, value: 120s}
            - {name: MILLRACE_LOG_FORMAT, value: json}
            - {name: MILLRACE_MEMORY, value: 1GiB}
            - {name: MILLRACE_THREADS, value: "2"}
            - name: MILLRACE_NODE_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: MILLRACE_ADVERTISE
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            # Standbys go to other machines than their tasks.
            - name: MILLRACE_RACK
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: cluster, containerPort: 7000}
            - {name: http, containerPort: 8080}
            - {name: probes, containerPort: 8090}
          startupProbe:
            httpGet: {path: /health/live, port: probes}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /health/live, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/millrace}
            - {name: tls, mountPath: /etc/millrace/tls, readOnly: true}
            - {name: settings, mountPath: /etc/millrace/settings, readOnly: true}
            - {name: metrics, mountPath: /etc/millrace/metrics, readOnly: true}
            # For the Kerberos ticket cache.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: word-count-tls, defaultMode: 0440}
        - name: settings
          secret: {secretName: word-count-settings, defaultMode: 0440}
        - name: metrics
          secret: {secretName: word-count-metrics, defaultMode: 0440}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
  # State can be rebuilt from the log, so a node that is scaled away needs no volume.
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Retain}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: word-count
spec:
  clusterIP: None
  selector: {app: word-count}
  ports:
    - {name: http, port: 8080, targetPort: http, appProtocol: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: word-count
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: word-count}
