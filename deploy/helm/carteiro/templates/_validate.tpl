{{/* The mistakes that values.schema.json cannot see, or could refuse only without saying what to do. */}}
{{- define "carteiro.validate" -}}
{{- if not .Values.image.repository -}}
  {{- fail "image.repository is required: no image is published, so build the Dockerfile and push it to your registry" -}}
{{- end -}}
{{- if not .Values.existingSecret -}}
  {{- fail "existingSecret is required: name a Secret with MONGODB_URI, REDIS_URL, WEBHOOK_SECRET_KEY and CARTEIRO_OPERATOR_KEY" -}}
{{- end -}}
{{- if not .Values.publicUrl -}}
  {{- fail "publicUrl is required: set it to the address that browsers use, such as https://webhooks.example.com" -}}
{{- end -}}

{{- $secrets := include "carteiro.secretVariables" . | splitList " " -}}
{{- $valueFor := dict
  "CARTEIRO_LISTEN" "bindAddress"
  "CARTEIRO_PUBLIC_URL" "publicUrl"
  "CARTEIRO_DEFAULT_PROFILE" "defaultProfile"
  "CARTEIRO_SOURCES" "sources"
  "PLATFORM_WEBHOOKS_ENABLED" "webhooksEnabled" -}}
{{- if .Values.profiles.toml }}{{ $_ := set $valueFor "CARTEIRO_CONFIG" "profiles.toml" }}{{ end -}}
{{- $names := keys (.Values.env | default dict) -}}
{{- range list .Values.api .Values.worker .Values.relay }}{{ $names = concat $names (keys (.env | default dict)) }}{{ end -}}
{{- range $names -}}
  {{- if or (has . $secrets) (regexMatch "^OTEL_EXPORTER_OTLP_.*HEADERS$" .) -}}
    {{- fail (printf "%s is a secret, and Helm stores values in the clear: take it out of env, and use existingSecret or extraEnv" .) -}}
  {{- end -}}
{{- end -}}
{{- range .Values.extraEnv -}}
  {{- if has .name $names }}{{ fail (printf "%s is in both env and extraEnv" .name) }}{{ end -}}
  {{- if and (eq .name "CARTEIRO_METRICS_KEY") $.Values.monitor.enabled -}}
    {{- fail "the monitor reads CARTEIRO_METRICS_KEY from existingSecret, so take it out of extraEnv" -}}
  {{- end -}}
  {{- $names = append $names .name -}}
{{- end -}}
{{- range $names -}}
  {{- if hasKey $valueFor . }}{{ fail (printf "the chart sets %s: use the value %s" . (get $valueFor .)) }}{{ end -}}
{{- end -}}

{{- if and .Values.profiles.images (not .Values.profiles.toml) }}{{ fail "profiles.images needs profiles.toml" }}{{ end -}}
{{- /* Kubernetes would otherwise kill a worker that is still waiting for an answer, and the delivery would repeat. */ -}}
{{- $uncommented := regexReplaceAll "(?m)(^|\\s)#.*$" .Values.profiles.toml "" -}}
{{- range regexFindAll "\\b(max_)?timeout\\s*=\\s*[\"'][0-9]+[sm][\"']" $uncommented -1 -}}
  {{- $seconds := mul (regexFind "[0-9]+" . | atoi) (regexMatch "m.$" . | ternary 60 1) -}}
  {{- if gt $seconds (int64 $.Values.longestTimeoutSeconds) -}}
    {{- fail (printf "profiles.toml has %s, so set longestTimeoutSeconds to at least %d" . $seconds) -}}
  {{- end -}}
{{- end -}}

{{- if and .Values.ingress.enabled (regexMatch "^https?://(\\[|[0-9.]+([:/]|$))" .Values.publicUrl) -}}
  {{- fail "an Ingress needs a host name, and publicUrl has an IP address" -}}
{{- end -}}
{{- if and .Values.prometheusRule.enabled (not .Values.monitor.enabled) -}}
  {{- fail "prometheusRule needs monitor.enabled, since its alerts select the job label that the monitor sets" -}}
{{- end -}}
{{- end -}}
