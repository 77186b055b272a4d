{{- range $role := include "carteiro.roles" . | splitList " " }}
{{- $isApi := eq $role "api" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "carteiro.name" $ }}-{{ $role }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "carteiro.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
  {{- if and $isApi $.Values.service.annotations }}
  annotations: {{- toYaml $.Values.service.annotations | nindent 4 }}
  {{- end }}
spec:
  {{- if not $isApi }}
  {{- /* It exists for scraping, which must reach each pod, and most of all while MongoDB is down. */}}
  clusterIP: None
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "carteiro.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
  ports:
    - { name: http, port: {{ $isApi | ternary $.Values.service.port 3000 }}, targetPort: http }
{{- end }}
