# NATS stores nothing here, so one pod is enough.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nats
spec:
  # Two concurrent pods would partition the nodes.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: nats }
  template:
    metadata:
      labels: { app: nats }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nats
          image: nats:2.11-alpine
          ports:
            - { name: clients, containerPort: 4222 }
          readinessProbe:
            tcpSocket: { port: clients }
            periodSeconds: 2
          resources:
            requests: { cpu: 250m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: { app: nats }
  ports:
    - { name: clients, port: 4222, targetPort: clients }
---
# It has no password, so only the nodes may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: { app: nats }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: downstack }
      ports:
        - { port: 4222 }
