# A standing cluster for `pairwise submit`, for KubeRay 1.6 or newer.
# docs/reference/cluster.md has the commands that create the two Secrets.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: pairwise
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
    secretName: pairwise-ray-token
  headGroupSpec:
    rayStartParams:
      dashboard-host: 0.0.0.0
    template:
      metadata:
        annotations:
          # Drivers run here. If the head goes, their batches must be resumed.
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
      spec:
        automountServiceAccountToken: false
        securityContext: &pod-security
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
        containers:
          - name: ray-head
            image: &image pairwise:0.1.0
            envFrom: &secrets
              - secretRef: {name: pairwise}
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
              - {name: metrics, containerPort: 8080}
            resources:
              requests: {cpu: "2", memory: 6Gi}
              limits: {cpu: "2", memory: 6Gi}
            securityContext: &container-security
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
  workerGroupSpecs:
    - groupName: workers
      replicas: 2
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: *pod-security
          containers:
            - name: ray-worker
              image: *image
              envFrom: *secrets
              ports:
                - {name: metrics, containerPort: 8080}
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {cpu: "2", memory: 4Gi}
              securityContext: *container-security
