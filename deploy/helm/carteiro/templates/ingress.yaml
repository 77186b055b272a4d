{{- if .Values.ingress.enabled }}
{{- $url := urlParse .Values.publicUrl }}
{{- $host := lower $url.hostname }}
{{- $prefix := trimSuffix "/" $url.path }}
{{- $paths := list "/settings" "/sign-in" "/sign-out" "/invitations" "/assets" "/catalog" }}
{{- $paths = concat $paths (list "/v1/webhooks" "/v1/organization" "/v1/event-log" "/v1/audit-log" "/v1/erasures") }}
{{- if has "links" .Values.sources }}
{{- /* Some controllers match a prefix letter by letter, and there /r would expose /readyz. */}}
{{- $paths = concat $paths (list "/r/" "/report" "/v1/links" "/v1/tags" "/v1/campaigns" "/v1/qr-codes" "/v1/domains" "/v1/bio-pages" "/v1/imports" "/v1/reports") }}
{{- end }}
{{- if has "contacts" .Values.sources }}{{ $paths = append $paths "/v1/contacts" }}{{ end }}
{{- $backend := dict "service" (dict "name" (printf "%s-api" (include "carteiro.name" .)) "port" (dict "name" "http")) }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "carteiro.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "carteiro.labels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- /* It redirects to Settings. */}}
          - path: {{ $prefix | default "/" | quote }}
            pathType: Exact
            backend: {{ toJson $backend }}
          {{- range concat $paths .Values.ingress.extraPaths | uniq }}
          - path: {{ print $prefix . | quote }}
            pathType: Prefix
            backend: {{ toJson $backend }}
          {{- end }}
{{- end }}
