apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: downstack
resources: [nodes.yaml, nats.yaml, ingress.yaml]

# Where you pushed the image that deploy/Dockerfile builds.
images:
  - { name: downstack, newName: registry.example.org/downstack, newTag: 0.1.0 }

configMapGenerator:
  - name: downstack
    literals:
      - DOWNSTACK_NATS=nats://nats:4222
      - DOWNSTACK_METRICS_LISTEN=0.0.0.0:9878
      - DOWNSTACK_LOG_FORMAT=json
      # The CIDR range of these pods and of the ingress controller's.
      - DOWNSTACK_TRUSTED_PROXY=10.244.0.0/16
