{{- include "carteiro.validate" . }}
{{- range $role := include "carteiro.roles" . | splitList " " }}
{{- $own := get $.Values $role }}
{{- $isRelay := eq $role "relay" }}
{{- $pause := $own.preStopSeconds | default 0 | int }}
{{- $stopsWithin := $isRelay | ternary 15 (add $.Values.longestTimeoutSeconds 10) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "carteiro.name" $ }}-{{ $role }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "carteiro.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  {{- if not (kindIs "invalid" $own.replicas) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    {{- if eq ($own.strategy | default "") "Recreate" }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
    {{- end }}
  selector:
    matchLabels:
      {{- include "carteiro.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      {{- $selector := set (include "carteiro.selector" $ | fromYaml) "app.kubernetes.io/component" $role }}
      labels: {{- merge (dict) $selector ($own.podLabels | default dict) | toYaml | nindent 8 }}
      {{- $annotations := deepCopy ($own.podAnnotations | default dict) }}
      {{- if $.Values.profiles.toml }}
      {{- /* Profiles are read only at start-up, so a change must replace the pods. */}}
      {{- $_ := set $annotations "checksum/profiles" (toJson $.Values.profiles | sha256sum) }}
      {{- end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- /* The pause counts against the grace period. Five more seconds let the process report its own overrun. */}}
      terminationGracePeriodSeconds: {{ add $pause $stopsWithin 5 }}
      {{- /* Services would otherwise add variables, such as CARTEIRO_API_PORT and REDIS_PORT, among Carteiro's own. */}}
      enableServiceLinks: false
      automountServiceAccountToken: false
      {{- with $.Values.serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      containers:
        - name: carteiro
          image: {{ include "carteiro.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          {{- if $isRelay }}
          args: [relay, postgres, --listen, "{{ $.Values.bindAddress }}:3000"]
          {{- else }}
          args: [serve, --role, {{ $role }}]
          {{- end }}
          env: {{- include "carteiro.env" (dict "root" $ "role" $role) | nindent 12 }}
          ports:
            - { name: http, containerPort: 3000 }
          {{- /* `serve` answers /healthz while it waits for older workers and migrates, so no probe kills it then. */}}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            {{- /* The relay answers only once it has opened the database, so it gets ten minutes for an upgrade. */}}
            failureThreshold: {{ $isRelay | ternary 300 30 }}
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          {{- /* /readyz may take two seconds. Every pod fails it during a MongoDB election, which should not empty the Service. */}}
          readinessProbe:
            httpGet: { path: {{ $isRelay | ternary "/healthz" "/readyz" }}, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 4
          {{- if $pause }}
          lifecycle:
            preStop:
              exec:
                command: [sleep, "{{ $pause }}"]
          {{- end }}
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          {{- with $own.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- if or $.Values.profiles.toml $.Values.extraVolumeMounts }}
          volumeMounts:
            {{- if $.Values.profiles.toml }}
            - { name: profiles, mountPath: /etc/carteiro/profiles, readOnly: true }
            {{- end }}
            {{- with $.Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- end }}
      {{- if or $.Values.profiles.toml $.Values.extraVolumes }}
      volumes:
        {{- if $.Values.profiles.toml }}
        - name: profiles
          configMap:
            name: {{ include "carteiro.name" $ }}-profiles
        {{- end }}
        {{- with $.Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
      {{- $spread := list (dict "topologyKey" "kubernetes.io/hostname") (dict "topologyKey" "topology.kubernetes.io/zone") }}
      {{- $usual := dict "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" (dict "matchLabels" $selector) }}
      topologySpreadConstraints:
        {{- range $given := $own.topologySpreadConstraints | default $spread }}
        {{- $constraint := deepCopy $usual }}
        {{- range $field, $value := $given }}{{ $_ := set $constraint $field $value }}{{ end }}
        - {{ toYaml $constraint | indent 10 | trim }}
        {{- end }}
      {{- range $field, $value := pick $own "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
{{- end }}
