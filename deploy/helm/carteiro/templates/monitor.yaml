{{- if .Values.monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: {{ .Values.monitor.kind }}
metadata:
  name: {{ include "carteiro.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "carteiro.labels" . | fromYaml) .Values.monitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "carteiro.selector" . | nindent 6 }}
  {{ eq .Values.monitor.kind "PodMonitor" | ternary "podMetricsEndpoints" "endpoints" }}:
    - port: http
      path: /metrics
      interval: {{ .Values.monitor.intervalSeconds }}s
      {{- /* While MongoDB is down, the answer that says so can take eight seconds. */}}
      scrapeTimeout: 10s
      authorization:
        type: Bearer
        credentials:
          name: {{ quote .Values.existingSecret }}
          key: CARTEIRO_METRICS_KEY
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ include "carteiro.job" . | quote }}
{{- end }}
