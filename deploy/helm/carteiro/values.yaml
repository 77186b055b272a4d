# docs/kubernetes.md explains the chart, and docs/configuration.md the variables.

image:
  # Required. No image is published, so build the Dockerfile and push it to a registry of your own.
  repository: ""
  # Left empty, it is the chart's appVersion.
  tag: ""
  # As in sha256:…. It takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required. A Secret in the release's namespace, whose keys are the names of variables.
#   It must have:    MONGODB_URI, REDIS_URL, WEBHOOK_SECRET_KEY, CARTEIRO_OPERATOR_KEY
#   With `monitor`:  CARTEIRO_METRICS_KEY
#   With `relay`:    CARTEIRO_RELAY_URL
#   It may have:     WEBHOOK_SECRET_KEY_PREVIOUS, CARTEIRO_PUBLISH_KEY, CARTEIRO_SMTP_URL, CARTEIRO_PROXY_URL,
#                    OTEL_EXPORTER_OTLP_HEADERS
existingSecret: ""

# Required. The address that browsers use, such as https://webhooks.example.com. It may have a path.
publicUrl: ""
# false closes the global gate: events are accepted, and wait.
webhooksEnabled: true
defaultProfile: standard
# The built-in sources of events to serve: links, contacts.
sources: []

profiles:
  # The text of your profile file, as from --set-file profiles.toml=carteiro.toml.
  toml: ""
  # The images that it names: each file's name, and its content in base64.
  images: {}

# The longest `timeout` or `max_timeout` of any profile. A stopping process may need this long and ten seconds more, so
# the pods' grace period follows from it.
longestTimeoutSeconds: 15

# Other variables that are not secret, by name, such as CARTEIRO_MAIL_FROM or OTEL_EXPORTER_OTLP_ENDPOINT.
env: {}
# Variables by reference, each with `name` and `valueFrom`. One of these takes the place of that key of existingSecret.
extraEnv: []
# For files such as CARTEIRO_CA_FILE and CARTEIRO_BLOCKLIST_FILE.
extraVolumes: []
extraVolumeMounts: []

# "[::]" where pods have only IPv6 addresses.
bindAddress: 0.0.0.0
# No token is mounted, since Carteiro does not use the Kubernetes API.
serviceAccountName: ""
fullnameOverride: ""

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

api:
  # null leaves the number to an autoscaler of yours.
  replicas: 2
  # How long a stopping pod goes on serving, so that proxies have dropped it before it refuses connections.
  preStopSeconds: 5
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  # A drain evicts one pod at a time.
  podDisruptionBudget: true
  # Added to `env`, for these pods only.
  env: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Left empty, pods spread over nodes and zones where they can. Each of yours needs only its topologyKey.
  topologySpreadConstraints: []

worker:
  replicas: 2
  # Recreate for an upgrade to a newer data format, whose workers wait until the older ones have stopped.
  strategy: RollingUpdate
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  podDisruptionBudget: true
  env: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []

# Runs `carteiro relay postgres`. Several replicas take turns.
relay:
  enabled: false
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  podDisruptionBudget: true
  env: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []

# The API's Service. It serves every route, in plain HTTP, so it is only ever a ClusterIP.
service:
  port: 80
  annotations: {}

# Routes what customers need, at the host and path of publicUrl. Publishing, /v1/admin, /console and /metrics stay inside.
ingress:
  enabled: false
  className: ""
  annotations: {}
  # The Secret with the host's certificate. Leave it empty if TLS ends before the controller, or it has a default one.
  tlsSecretName: ""
  # More path prefixes to expose, without the path of publicUrl, such as /v1/events.
  extraPaths: []

# These two need the Prometheus Operator. Their `labels` are those by which your Prometheus selects such objects.
monitor:
  enabled: false
  # Or ServiceMonitor.
  kind: PodMonitor
  labels: {}
  # Each scrape reads the backlog from MongoDB.
  intervalSeconds: 30

prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # The names of alerts in files/alerts.yaml to leave out.
  disabled: []
