{{/* Short enough for "-worker" to fit in a DNS label. */}}
{{- define "carteiro.name" -}}
{{- $name := contains "carteiro" .Release.Name | ternary .Release.Name (printf "%s-carteiro" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 56 | trimSuffix "-" -}}
{{- end -}}

{{- define "carteiro.selector" -}}
app.kubernetes.io/name: carteiro
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "carteiro.labels" -}}
{{ include "carteiro.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The roles that get a Deployment, between spaces. */}}
{{- define "carteiro.roles" -}}
api worker{{ if .Values.relay.enabled }} relay{{ end }}
{{- end -}}

{{/* The `job` label of every process of this release, which keeps its alerts apart from another release's. */}}
{{- define "carteiro.job" -}}
{{ .Release.Namespace }}/{{ include "carteiro.name" . }}
{{- end -}}

{{- define "carteiro.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end -}}

{{/* The variables that can hold a credential, between spaces. */}}
{{- define "carteiro.secretVariables" -}}
MONGODB_URI REDIS_URL WEBHOOK_SECRET_KEY WEBHOOK_SECRET_KEY_PREVIOUS CARTEIRO_OPERATOR_KEY CARTEIRO_PUBLISH_KEY
{{- " " -}}
CARTEIRO_METRICS_KEY CARTEIRO_SMTP_URL CARTEIRO_PROXY_URL CARTEIRO_RELAY_URL OTEL_EXPORTER_OTLP_HEADERS
{{- end -}}

{{/* A container's `env`. It takes the root context as `root`, and a `role`. */}}
{{- define "carteiro.env" -}}
{{- $values := .root.Values -}}
{{- $required := list "MONGODB_URI" "REDIS_URL" "WEBHOOK_SECRET_KEY" "CARTEIRO_OPERATOR_KEY" "CARTEIRO_RELAY_URL" -}}
{{- if $values.monitor.enabled }}{{ $required = append $required "CARTEIRO_METRICS_KEY" }}{{ end -}}

{{- $references := dict -}}
{{- range include "carteiro.secretVariables" . | splitList " " -}}
  {{- $key := dict "name" $values.existingSecret "key" . "optional" (not (has . $required)) -}}
  {{- $_ := set $references . (dict "secretKeyRef" $key) -}}
{{- end -}}
{{- range $values.extraEnv }}{{ $_ := set $references .name .valueFrom }}{{ end -}}
{{- if ne .role "relay" }}{{ $_ := unset $references "CARTEIRO_RELAY_URL" }}{{ end -}}

{{- $plain := dict
  "CARTEIRO_LISTEN" (printf "%s:3000" $values.bindAddress)
  "CARTEIRO_PUBLIC_URL" $values.publicUrl
  "CARTEIRO_DEFAULT_PROFILE" $values.defaultProfile
  "PLATFORM_WEBHOOKS_ENABLED" (ternary "1" "0" $values.webhooksEnabled) -}}
{{- with $values.sources }}{{ $_ := set $plain "CARTEIRO_SOURCES" (join "," .) }}{{ end -}}
{{- if $values.profiles.toml }}{{ $_ := set $plain "CARTEIRO_CONFIG" "/etc/carteiro/profiles/carteiro.toml" }}{{ end -}}
{{- range list $values.env (get $values .role).env -}}
  {{- range $name, $value := . }}{{ $_ := set $plain $name $value }}{{ end -}}
{{- end -}}

{{- /* References come first, since $(NAME) in a value can only name an earlier variable. */ -}}
{{- $env := list -}}
{{- range $name, $source := $references }}{{ $env = append $env (dict "name" $name "valueFrom" $source) }}{{ end -}}
{{- range $name, $value := $plain -}}
  {{- /* toString would write a million as 1e+06. */ -}}
  {{- $env = append $env (dict "name" $name "value" (kindIs "string" $value | ternary $value (toJson $value))) -}}
{{- end -}}
{{- toYaml $env -}}
{{- end -}}
