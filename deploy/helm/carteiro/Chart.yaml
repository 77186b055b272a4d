apiVersion: v2
name: carteiro
description: A self-hosted server for outgoing webhooks
type: application
version: 0.1.0
appVersion: "0.1.0"
# The first to have a PodDisruptionBudget's unhealthyPodEvictionPolicy by default.
kubeVersion: ">=1.27.0-0"
