# Goes on top of minimal.yaml.
image:
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
imagePullSecrets: [{ name: registry }]
publicUrl: https://app.example.com:8443/hooks/
defaultProfile: acme
sources: [links, contacts]
profiles:
  toml: |
    [profiles.acme]
    extends = "standard"
    # timeout = "60s"
    max_timeout = "40s"
    portal.logo = "logo.svg"
  images:
    logo.svg: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciLz4=
longestTimeoutSeconds: 40
env:
  CARTEIRO_LOG: carteiro=info
  OTEL_BSP_MAX_QUEUE_SIZE: 1000000
extraEnv:
  - name: MONGODB_URI
    valueFrom: { secretKeyRef: { name: mongodb, key: uri } }
extraVolumes: [{ name: authority, configMap: { name: authority } }]
extraVolumeMounts: [{ name: authority, mountPath: /etc/carteiro/authority, readOnly: true }]
bindAddress: "[::]"
serviceAccountName: webhooks
api:
  replicas: null
  preStopSeconds: 12
  podAnnotations: { team: platform }
  podLabels: { team: platform }
worker:
  replicas: 0
  strategy: Recreate
  env: { CARTEIRO_LOG: carteiro=debug }
  priorityClassName: high
  nodeSelector: { egress: fixed }
  tolerations: [{ key: egress, operator: Exists }]
relay:
  enabled: true
  topologySpreadConstraints: [{ topologyKey: rack, whenUnsatisfiable: DoNotSchedule }]
service:
  annotations: { team: platform }
ingress:
  enabled: true
  className: public
  annotations: { team: platform }
  tlsSecretName: certificate
  extraPaths: [/docs]
monitor:
  enabled: true
  labels: { release: prometheus }
prometheusRule:
  enabled: true
  labels: { release: prometheus }
  alertLabels: { team: platform }
  disabled: [CarteiroVisitsLate]
