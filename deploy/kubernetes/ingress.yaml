# The controller must proxy WebSockets, keep an idle one open for 150 seconds, and allow a body of 2 MB.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: downstack
spec:
  tls:
    - { hosts: [games.example.org], secretName: downstack-tls }
  rules:
    - host: games.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: downstack
                port: { name: http }
