{{- if .Values.profiles.toml }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "carteiro.name" . }}-profiles
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "carteiro.labels" . | nindent 4 }}
data: {{- dict "carteiro.toml" .Values.profiles.toml | toYaml | nindent 2 }}
{{- with .Values.profiles.images }}
binaryData:
  {{- range $name, $content := . }}
  {{ quote $name }}: {{ nospace $content | quote }}
  {{- end }}
{{- end }}
{{- end }}
