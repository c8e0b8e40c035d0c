//! Programs that fetch packages.

use sayso_protocol::Class;
use sayso_shell::programs::kinds::is_installed;

use super::super::{Program, Reading};
use crate::command::Walk;

/// `npx NAME` downloads the package of that name if the project lacks it, so only the language's own tools are known.
pub fn downloaded_tool(walk: &mut Walk, _: &Reading) {
    let call = walk.current();
    let own = Program::named(&call.program).map(|program| program.family);
    let inner = walk.script.calls.get(walk.at + 1).filter(|_| call.launches);
    let package = call.words.get(call.words.len().saturating_sub(call.launched_words)).map_or("", |word| &word.text);
    let is_known = inner.is_some_and(|inner| Program::named(&inner.program).map(|program| program.family) == own);
    // pnpm and yarn fetch nothing for `exec`.
    let is_local = call.is("pnpm yarn") && !call.mentions("dlx");
    if !is_local && !is_known || package.contains([':', '/']) {
        walk.survey.deed(Class::Run, format!("May download and run a package: {package}"));
    }
}

/// pip changes the project only if it belongs to the project's virtual environment.
pub fn pip(walk: &mut Walk, reading: &Reading) {
    let (earlier, call) = (&walk.script.calls[..walk.at], walk.current());
    let activates = earlier.iter().any(|call| call.is("source .") && call.mentions("/bin/activate"));
    let launchers = earlier.iter().filter(|wrapper| wrapper.launched_until > walk.at).chain([call]);
    let mut names = launchers.filter_map(|call| call.words.first());
    let is_local = activates
        || names.any(|name| {
            !is_installed(&name.text) && name.text.contains("env/")
                || sayso_shell::listed("uv poetry pdm pipenv", &name.text)
        });
    let has_other_python =
        reading.arguments.values("--python -p").any(|python| python.text.starts_with(['/', '~', '$']));
    if !is_local || has_other_python || reading.arguments.has("--user --system --break-system-packages --prefix --root")
    {
        return walk.survey.deed(Class::Outside, "Changes Python's packages outside the project");
    }
    let mut packages = reading.rest().iter().chain(reading.arguments.values("-e --editable"));
    match packages.find(|word| !word.text.starts_with('.')) {
        Some(package) => walk.survey.deed(Class::Run, format!("Installs or removes a package: {}", package.text)),
        None => walk.survey.deed(Class::Write, "Installs the project's dependencies"),
    }
    walk.survey.works_here();
}
