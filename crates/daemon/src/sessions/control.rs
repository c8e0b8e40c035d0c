//! What the API does to a running session.

use std::sync::Arc;

use sayso_agents::{Hook, Phase};
use sayso_protocol::{ErrorCode, HookCall, Refusal, SessionId};
use tokio::sync::oneshot;

use super::{Hooked, Sessions};

impl Sessions {
    /// Gives what a hook prints. The agent's connection hears of it first, and then the gate if it is about a call.
    pub async fn hook(self: &Arc<Self>, id: &SessionId, call: HookCall, pid: u32) -> Result<String, Refusal> {
        let Ok(session) = self.roster.find(&id.0) else { return Ok(String::new()) };
        let (reply, output) = oneshot::channel();
        self.supervisors.pass_hook(id, Hook { call: call.clone(), pid, from_agent: session.pid == Some(pid), reply });
        let output = output.await.unwrap_or_default();
        let Some(adapter) = self.site.built_in_adapter(&session).filter(|_| output.is_empty()) else {
            return Ok(output);
        };
        // An adapter may read files in order to describe the call.
        let Some(event) = tokio::task::block_in_place(|| adapter.tool_event(&call.payload)) else { return Ok(output) };
        if event.phase == Phase::Before && session.options.has_ceiling() {
            self.supervisors.await_usage(id, &call.payload).await;
        }
        let is_repeat = adapter.repeats_a_hook(&call.payload);
        let (describer, payload) = (adapter.clone(), call.payload.clone());
        let hooked = Hooked {
            gives_receipt: call.gives_receipt,
            reread: Arc::new(move || describer.tool_event(&payload)),
            is_repeat,
            session,
            key: call.key,
            started_ms: call.started_ms,
            event,
            power: adapter.hook_power(),
        };
        let steer = self.gate.clone().steer(hooked).await;
        let folder = self.site.paths.session_folder(&id.0);
        let output = |steer| tokio::task::block_in_place(|| adapter.steer(&call.payload, &steer, Some(&folder)));
        Ok(steer.map(output).unwrap_or_default())
    }

    pub async fn screen(&self, id: &SessionId) -> Result<Vec<String>, Refusal> {
        match async { self.supervisors.terminal(id).await?.screen().await }.await {
            Err(refusal) if refusal.code == ErrorCode::NotRunning => {
                self.replay(id, sayso_holder::read_last_screen).await
            }
            screen => Ok(screen?.rows),
        }
    }

    pub async fn replay<T: Send + 'static>(
        &self,
        id: &SessionId,
        read: fn(&std::path::Path) -> std::io::Result<T>,
    ) -> Result<T, Refusal> {
        let folder = self.site.paths.session_folder(&id.0);
        tokio::task::spawn_blocking(move || read(&folder)).await.map_err(Refusal::internal)?.map_err(Refusal::internal)
    }
}
