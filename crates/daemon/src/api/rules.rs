//! The config's rules, and the ways to get some: the preset, an import and suggestions.

use axum::{Json, extract::Query};
use sayso_protocol::{Import, NewImport, Preset, Refusal, RuleEntry, Suggestion};

use super::{
    State,
    wire::{Body, Reply, Valid},
};
use crate::config::{Saving, edit::Change};

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// Return only the rules that this request changed.
    #[serde(default)]
    changed: bool,
}

/// The rules in force.
#[utoipa::path(get, path = "/rules", responses((status = 200, body = Vec<RuleEntry>)))]
pub async fn list_rules(daemon: State) -> Json<Vec<RuleEntry>> {
    Json(daemon.settings.settled().await.rules.entries())
}

/// Saves rules in the config, and returns all. If one is refused, none is saved.
#[utoipa::path(post, path = "/rules", params(Wanted), request_body = Vec<RuleEntry>, responses((status = 200, body = Vec<RuleEntry>)))]
pub async fn add_rules(
    daemon: State,
    Valid(Query(wanted)): Valid<Query<Wanted>>,
    Body(rules): Body<Vec<RuleEntry>>,
) -> Reply<Vec<RuleEntry>> {
    edit(daemon, Change::Add, &rules, wanted).await
}

/// Removes rules from the config, and returns those that remain.
#[utoipa::path(post, path = "/rules/remove", params(Wanted), request_body = Vec<RuleEntry>, responses((status = 200, body = Vec<RuleEntry>)))]
pub async fn remove_rules(
    daemon: State,
    Valid(Query(wanted)): Valid<Query<Wanted>>,
    Body(rules): Body<Vec<RuleEntry>>,
) -> Reply<Vec<RuleEntry>> {
    edit(daemon, Change::Remove, &rules, wanted).await
}

async fn edit(daemon: State, change: Change, rules: &[RuleEntry], wanted: Wanted) -> Reply<Vec<RuleEntry>> {
    let changed = daemon.settings.edit_rules(change, rules).await?;
    Ok(if wanted.changed { Json(changed) } else { list_rules(daemon).await })
}

/// What the preset `project` would change under `[gate]`.
#[utoipa::path(get, path = "/rules/presets/project", responses((status = 200, body = Preset)))]
pub async fn show_preset(daemon: State) -> Reply<Preset> {
    Ok(Json(daemon.settings.preset(Saving::No).await?))
}

/// Saves the preset `project` in the config. A class that is denied stays so.
#[utoipa::path(post, path = "/rules/presets/project", responses((status = 200, body = Preset)))]
pub async fn save_preset(daemon: State) -> Reply<Preset> {
    Ok(Json(daemon.settings.preset(Saving::Yes).await?))
}

/// Lists, or saves, the rules in the user's settings of Claude Code and Codex. Those files are only read.
#[utoipa::path(post, path = "/rules/import", request_body = NewImport, responses((status = 200, body = Import)))]
pub async fn import_rules(daemon: State, Body(new): Body<NewImport>) -> Reply<Import> {
    Ok(Json(daemon.settings.import(&new, &daemon.gate.disk).await?))
}

/// The rules that would have spared the most of the asks which a person allowed, best first.
#[utoipa::path(get, path = "/rules/suggestions", responses((status = 200, body = Vec<Suggestion>)))]
pub async fn suggest_rules(daemon: State) -> Reply<Vec<Suggestion>> {
    // A long log takes a while, so requests take turns, and one that is given up while it waits costs nothing.
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let turn = TURN.lock().await;
    let (config, database) = (daemon.settings.settled().await, daemon.sessions.site.paths.database());
    let suggesting = tokio::task::spawn_blocking(move || {
        let _until_done = turn;
        daemon.gate.suggest(&config, &database)
    });
    Ok(Json(suggesting.await.map_err(Refusal::internal)?.map_err(Refusal::internal)?))
}
