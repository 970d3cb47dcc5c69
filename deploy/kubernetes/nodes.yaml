# A StatefulSet, so that a replacement pod finds the pending writes that its predecessor left in /data.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: downstack
spec:
  serviceName: downstack
  replicas: 3
  selector:
    matchLabels: { app: downstack }
  # Nodes start in any order. An update still replaces one at a time, and the others take over its rooms.
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
  template:
    metadata:
      labels: { app: downstack }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9878" }
    spec:
      automountServiceAccountToken: false
      # Service links would be variables that start with DOWNSTACK_, and collide with the options.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        # The image's group, which must be able to write to the volumes.
        fsGroup: 65532
        # Otherwise each mount would make the files group-readable again.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: downstack }
      volumes:
        # A backup is built here before it is sent to standard output.
        - { name: tmp, emptyDir: {} }
      containers:
        - name: downstack
          image: downstack
          ports:
            - { name: http, containerPort: 7878 }
            - { name: nodes, containerPort: 7879 }
            - { name: metrics, containerPort: 9878 }
          envFrom:
            - configMapRef: { name: downstack }
          env:
            - name: DOWNSTACK_DATABASE
              valueFrom:
                secretKeyRef: { name: downstack, key: database }
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            - { name: DOWNSTACK_ADVERTISE, value: "$(POD_IP):7879" }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          lifecycle:
            # Time for the ingress to stop sending new connections here.
            preStop:
              sleep: { seconds: 5 }
          # No CPU limit: being throttled would stall every game on the node.
          resources:
            requests: { cpu: "1", memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: downstack
spec:
  selector: { app: downstack }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: downstack
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: downstack }
