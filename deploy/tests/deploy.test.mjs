// What the chart renders and refuses, and that Prometheus can parse the dashboard's queries. `deploy/check` runs it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

const here = import.meta.dirname;
const read = (path) => readFileSync(join(here, path), "utf8");
const run = (program, args, input) => execFileSync(program, args, { cwd: here, input, encoding: "utf8", stdio: "pipe" });
const scratch = mkdtempSync(join(tmpdir(), "carteiro-deploy-"));
after(() => rmSync(scratch, { recursive: true }));

// Node has no YAML parser, so a chart of one line turns YAML into JSON.
mkdirSync(join(scratch, "templates"));
writeFileSync(join(scratch, "Chart.yaml"), "{ apiVersion: v2, name: json, version: 0.0.0 }");
writeFileSync(join(scratch, "templates/json.yaml"), "json: [{{ range .Values.texts }}{{ fromYaml . | toJson }},{{ end }}]");

function parse(yaml) {
  const texts = yaml.split(/^---$/m).filter((text) => text.trim());
  const output = run("helm", ["template", scratch, "--values", "-"], JSON.stringify({ texts }));
  return JSON.parse(output.match(/^json: (.*),\]$/m)[1] + "]");
}

function render(values, files = ["minimal.yaml"]) {
  const options = [...files, "-"].flatMap((file) => ["--values", file]);
  const args = ["template", "carteiro", "../helm/carteiro", "--namespace", "hooks", "--kube-version", "1.27.0", ...options];
  return parse(run("helm", args, JSON.stringify(values)));
}

function checkRules(groups) {
  writeFileSync(join(scratch, "rules.json"), JSON.stringify({ groups }));
  run("promtool", ["check", "rules", join(scratch, "rules.json")]);
}

const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
const deployment = (objects, role) => ofKind(objects, "Deployment").find(({ metadata }) => metadata.name === `carteiro-${role}`);
const pod = (objects, role) => deployment(objects, role).spec.template;
const container = (objects, role) => pod(objects, role).spec.containers[0];
const variable = (objects, role, name) => container(objects, role).env.find((entry) => entry.name === name);
const reference = (objects, name) => variable(objects, "api", name).valueFrom.secretKeyRef;
const grace = (objects) => (role) => pod(objects, role).spec.terminationGracePeriodSeconds;
const fromPod = (name) => ({ name, valueFrom: { fieldRef: { fieldPath: "metadata.name" } } });
const alerts = (objects) => ofKind(objects, "PrometheusRule")[0].spec.groups.flatMap((group) => group.rules);

const EVERYTHING = ["minimal.yaml", "everything.yaml"];
const ROLES = ["api", "worker", "relay"];
const minimal = render({});
const everything = render({}, EVERYTHING);
const allAlerts = parse(read("../helm/carteiro/files/alerts.yaml"))[0].groups.flatMap((group) => group.rules);

test("by default there are API servers and workers, and nothing that needs a controller", () => {
  const kinds = ["Deployment", "PodDisruptionBudget", "Service"];
  assert.deepEqual(
    minimal.map(({ kind, metadata }) => `${kind} ${metadata.name}`).toSorted(),
    kinds.flatMap((kind) => [`${kind} carteiro-api`, `${kind} carteiro-worker`]),
  );
  assert.equal(container(minimal, "api").image.split(":").at(-1), read("../../Cargo.toml").match(/^version = "(.*)"/m)[1]);
  assert.equal(variable(minimal, "worker", "PLATFORM_WEBHOOKS_ENABLED").value, "1");
});

test("each role has its command and its probes", () => {
  const summaries = ROLES.map((role) => {
    const { args, startupProbe, livenessProbe, readinessProbe } = container(everything, role);
    return [...args, ...[startupProbe, livenessProbe, readinessProbe].map((probe) => probe.httpGet.path)].join(" ");
  });
  assert.deepEqual(summaries, [
    "serve --role api /healthz /healthz /readyz",
    "serve --role worker /healthz /healthz /readyz",
    "relay postgres --listen [::]:3000 /healthz /healthz /healthz",
  ]);
});

test("pods run as the image's user, with no privileges, token or service links", () => {
  const user = Number(read("../../Dockerfile").match(/^USER (\d+)/m)[1]);
  for (const role of ROLES) {
    const { spec } = pod(everything, role);
    assert.deepEqual([spec.securityContext.runAsNonRoot, spec.securityContext.runAsUser], [true, user]);
    assert.deepEqual([spec.enableServiceLinks, spec.automountServiceAccountToken], [false, false]);
    assert.deepEqual(spec.containers[0].securityContext, {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    });
  }
});

test("secrets are only referred to", () => {
  assert.deepEqual(ofKind(everything, "Secret"), []);
  // From the binary's own list, so that a new key cannot be forgotten.
  const secrets = read("../../server/src/commands/variables.txt").match(/(?<=^ +)\w+_(KEY|KEY_PREVIOUS|URI|URL)\b/gm);
  for (const name of secrets.filter((secret) => secret !== "CARTEIRO_PUBLIC_URL")) {
    assert.deepEqual(Object.keys(variable(everything, "relay", name) ?? {}), ["name", "valueFrom"], name);
  }
  assert.deepEqual(reference(minimal, "MONGODB_URI"), { name: "keys", key: "MONGODB_URI", optional: false });
  assert.deepEqual(reference(everything, "MONGODB_URI"), { name: "mongodb", key: "uri" });
  assert.deepEqual([minimal, everything].map((objects) => reference(objects, "CARTEIRO_METRICS_KEY").optional), [true, false]);
  assert.deepEqual(ROLES.filter((role) => variable(everything, role, "CARTEIRO_RELAY_URL")), ["relay"]);
});

test("a role's own settings reach only its pods", () => {
  const logs = ROLES.map((role) => variable(everything, role, "CARTEIRO_LOG").value);
  assert.deepEqual(logs, ["carteiro=info", "carteiro=debug", "carteiro=info"]);
  assert.equal(variable(everything, "api", "OTEL_BSP_MAX_QUEUE_SIZE").value, "1000000");
  const specs = ROLES.map((role) => deployment(everything, role).spec);
  assert.deepEqual(specs.map((spec) => spec.replicas), [undefined, 0, 1]);
  assert.deepEqual(specs.map((spec) => spec.strategy.type), ["RollingUpdate", "Recreate", "RollingUpdate"]);
  assert.deepEqual(specs.map((spec) => spec.template.spec.nodeSelector?.egress), [undefined, "fixed", undefined]);
});

test("the grace period is the pause, the process's own limit and five seconds", () => {
  assert.deepEqual(["api", "worker"].map(grace(minimal)), [5 + 25 + 5, 25 + 5]);
  assert.deepEqual(ROLES.map(grace(everything)), [12 + 50 + 5, 50 + 5, 15 + 5]);
  assert.deepEqual(container(everything, "api").lifecycle.preStop.exec.command, ["sleep", "12"]);
});

test("each Service, budget and spread selects one role, and a single replica can be evicted", () => {
  const selected = (labels) =>
    ROLES.filter((role) => Object.entries(labels).every(([name, value]) => pod(everything, role).metadata.labels[name] === value));
  const budgets = ofKind(everything, "PodDisruptionBudget").map(({ spec }) => spec);
  assert.deepEqual(ofKind(everything, "Service").map(({ spec }) => selected(spec.selector)), ROLES.map((role) => [role]));
  assert.deepEqual(
    budgets.map((spec) => [selected(spec.selector.matchLabels), spec.maxUnavailable, spec.minAvailable]),
    ROLES.map((role) => [[role], 1, undefined]),
  );
  const spreads = ["api", "relay"].flatMap((role) => pod(everything, role).spec.topologySpreadConstraints);
  assert.deepEqual(
    spreads.map((spread) => `${selected(spread.labelSelector.matchLabels)} ${spread.whenUnsatisfiable}`),
    ["api ScheduleAnyway", "api ScheduleAnyway", "relay DoNotSchedule"],
  );
  assert.deepEqual(selected(ofKind(everything, "PodMonitor")[0].spec.selector.matchLabels), ROLES);
});

test("the profile file is where CARTEIRO_CONFIG says, and a change of it or its images replaces the pods", () => {
  const [file] = Object.keys(ofKind(everything, "ConfigMap")[0].data);
  const { mountPath } = container(everything, "worker").volumeMounts.find(({ name }) => name === "profiles");
  assert.equal(variable(everything, "worker", "CARTEIRO_CONFIG").value, `${mountPath}/${file}`);
  const changed = [{ toml: "[profiles.acme]" }, { images: { "logo.svg": "AAAA" } }].map((profiles) => render({ profiles }, EVERYTHING));
  const checksums = [everything, ...changed].map((objects) => pod(objects, "worker").metadata.annotations["checksum/profiles"]);
  assert.equal(new Set(checksums).size, 3);
});

test("the Ingress routes customers' paths under the prefix, and none of the operator's", () => {
  const [{ host, http }] = ofKind(everything, "Ingress")[0].spec.rules;
  // Letter by letter, as the loosest controllers match.
  const isRouted = (wanted) => http.paths.some(({ path, pathType }) => (pathType === "Exact" ? wanted === path : wanted.startsWith(path)));
  const open = ["", "/settings/webhooks", "/sign-in/x", "/assets/x", "/v1/webhooks", "/v1/event-log", "/r/x", "/v1/contacts", "/docs"];
  const closed = ["/v1/events", "/v1/admin/workspaces", "/console", "/metrics", "/readyz"];
  assert.equal(host, "app.example.com");
  assert.deepEqual([...open, ...closed].filter((path) => isRouted(`/hooks${path}`)), open);
  assert.deepEqual([...open, ...closed].filter(isRouted), []);
});

test("the PrometheusRule has the file's alerts, for the job that either monitor sets", () => {
  const other = render({ monitor: { kind: "ServiceMonitor" }, relay: { enabled: false } }, EVERYTHING);
  const scrapes = [ofKind(everything, "PodMonitor")[0].spec.podMetricsEndpoints[0], ofKind(other, "ServiceMonitor")[0].spec.endpoints[0]];
  for (const { relabelings, authorization } of scrapes) {
    assert.deepEqual(relabelings, [{ action: "replace", targetLabel: "job", replacement: "hooks/carteiro" }]);
    assert.deepEqual(authorization.credentials, { name: "keys", key: "CARTEIRO_METRICS_KEY" });
  }
  const names = allAlerts.map(({ alert }) => alert).filter((name) => name !== "CarteiroVisitsLate");
  assert.deepEqual(alerts(everything).map(({ alert }) => alert), names);
  assert.deepEqual(alerts(other).map(({ alert }) => alert), names.filter((name) => !name.includes("Relay")));
  for (const { expr, labels } of alerts(everything)) {
    assert.doesNotMatch(expr, /\bcarteiro_\w+\b(?!\{job="hooks\/carteiro")/);
    assert.deepEqual(Object.keys(labels), ["namespace", "severity", "team"]);
  }
  checkRules(ofKind(everything, "PrometheusRule")[0].spec.groups);
});

test("every alert fires in a unit test", () => {
  assert.deepEqual(allAlerts.filter(({ alert }) => !read("alerts.yaml").includes(`{alertname="${alert}"}`)), []);
});

test("mistakes in the values are refused by name", () => {
  for (const [values, message] of [
    [{ image: { repository: "" } }, /image.repository is required/],
    [{ image: { repository: "example.com/carteiro:1" } }, /image.repository.*match/],
    [{ existingSecret: "" }, /existingSecret is required/],
    [{ publicUrl: "" }, /publicUrl is required/],
    [{ publicUrl: "webhooks.example.com" }, /publicUrl.*match/],
    [{ publicUrl: "http://192.0.2.1", ingress: { enabled: true } }, /needs a host name/],
    [{ worker: { replicaCount: 3 } }, /replicaCount.*not allowed/],
    [{ worker: { strategy: "recreate" } }, /strategy.*one of/],
    [{ longestTimeoutSeconds: 10 }, /longestTimeoutSeconds.*15/],
    [{ profiles: { toml: 'timeout = "16s"' } }, /longestTimeoutSeconds to at least 16/],
    [{ profiles: { toml: "max_timeout='1m'" } }, /longestTimeoutSeconds to at least 60/],
    [{ env: { WEBHOOK_SECRET_KEY: "x" } }, /WEBHOOK_SECRET_KEY is a secret/],
    [{ relay: { env: { CARTEIRO_RELAY_URL: "x" } } }, /CARTEIRO_RELAY_URL is a secret/],
    [{ extraEnv: [{ name: "REDIS_URL", value: "x" }] }, /value.*not allowed/],
    [{ env: { POD: "x" }, extraEnv: [fromPod("POD")] }, /POD is in both/],
    [{ extraEnv: [fromPod("CARTEIRO_LISTEN")] }, /use the value bindAddress/],
    [{ prometheusRule: { enabled: true } }, /needs monitor.enabled/],
    [{ monitor: { enabled: true }, prometheusRule: { enabled: true, disabled: ["Typo"] } }, /disabled has Typo/],
  ]) {
    assert.throws(() => render(values), { stderr: message }, JSON.stringify(values));
  }
});

test("the dashboard's queries parse, and follow its variables", () => {
  const panels = JSON.parse(read("../grafana/carteiro.json")).panels.filter(({ type }) => type !== "row");
  assert.deepEqual(new Set(panels.map(({ datasource }) => datasource.uid)), new Set(["${datasource}"]));
  const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
  for (const query of queries) assert.doesNotMatch(query, /\bcarteiro_\w+\b(?!\{job="\$job")/);
  const rules = queries.map((query, index) => ({ record: `query${index}`, expr: query.replaceAll("$__rate_interval", "2m") }));
  checkRules([{ name: "dashboard", rules }]);
});
