{{- if .Values.prometheusRule.enabled }}
{{- $job := printf "job=%q" (include "carteiro.job" .) }}
{{- $unknown := .Values.prometheusRule.disabled }}
{{- $groups := list }}
{{- range $group := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
  {{- $rules := list }}
  {{- range $rule := $group.rules }}
    {{- $unknown = without $unknown $rule.alert }}
    {{- if not (has $rule.alert $.Values.prometheusRule.disabled) }}
      {{- $_ := set $rule "expr" (replace `job="carteiro"` $job $rule.expr) }}
      {{- /* An AlertmanagerConfig only gets the alerts that are labelled with its namespace. */}}
      {{- $_ := set $rule "labels" (merge (dict) $.Values.prometheusRule.alertLabels $rule.labels (dict "namespace" $.Release.Namespace)) }}
      {{- $rules = append $rules $rule }}
    {{- end }}
  {{- end }}
  {{- if and $rules (or $.Values.relay.enabled (ne $group.name "carteiro-relay")) }}
    {{- $groups = append $groups (set $group "rules" $rules) }}
  {{- end }}
{{- end }}
{{- with $unknown }}{{ fail (printf "prometheusRule.disabled has %s, which files/alerts.yaml does not" (join ", " .)) }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "carteiro.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "carteiro.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
