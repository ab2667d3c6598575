# The host must match the first --url in service.yaml. Let your controller pass bodies of 48 MiB.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: pairwise-service
spec:
  tls:
    - hosts: [pairwise.example.com]
      secretName: pairwise-tls
  rules:
    - host: pairwise.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: pairwise-service
                port: {name: http}
