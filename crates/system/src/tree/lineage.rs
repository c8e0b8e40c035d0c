//! Following processes to the session that they came from. It sees them only through [`Processes`].

use std::{
    collections::{HashMap, HashSet},
    io,
};

use super::SESSION_VARIABLE;

const MAX_ANCESTORS: usize = 4096;

pub trait Processes {
    fn parent(&self, pid: u32) -> io::Result<u32>;
    /// Gives the id of the session that this process is the holder of.
    fn held_session(&self, pid: u32) -> io::Result<Option<String>>;
    fn is_another_users(&self, pid: u32) -> bool;
    /// Gives the process that leads its terminal session, or that did until it exited.
    fn leader(&self, pid: u32) -> Option<u32>;
    /// Gives its `NAME=value` entries. There are none if the system hides them, as macOS does for its own programs.
    fn environment(&self, pid: u32) -> Vec<String>;
    /// Gives when it started, which tells it from another process that has had its number.
    fn birth(&self, pid: u32) -> Option<u64>;
    fn is_running_session(&self, id: &str) -> bool;
}

/// Processes by their numbers, each with its birth if that could be read.
pub type Births = HashMap<u32, Option<u64>>;

#[derive(Debug, PartialEq)]
pub enum Place {
    Inside(String),
    Outside,
    /// It is an orphan, and nothing shows that it came from outside the sessions.
    Untraceable,
}

/// Says where a process runs. With `orphans_stray`, one that has no holder above it may still be inside a session.
pub fn place(processes: &impl Processes, pid: u32, orphans_stray: bool) -> io::Result<Place> {
    let mut line = match ancestry(processes, pid)? {
        Ancestry::Held(session) => return Ok(Place::Inside(session)),
        Ancestry::Free(line) if orphans_stray => line,
        Ancestry::Free(_) => return Ok(Place::Outside),
    };
    let (mut has_lost_leader, mut is_vouched_for) = (false, false);
    let mut leaders: Vec<_> = line.iter().rev().filter_map(|pid| processes.leader(*pid)).collect();
    leaders.retain(|leader| *leader > 1 && !line.contains(leader));
    leaders.dedup();
    for leader in leaders {
        match ancestry(processes, leader) {
            Ok(Ancestry::Held(session)) => return Ok(Place::Inside(session)),
            Ok(Ancestry::Free(above)) => line.extend(above),
            Err(_) => has_lost_leader |= !processes.is_another_users(leader),
        }
    }
    for pid in line.iter().rev() {
        let environment = processes.environment(*pid);
        if let Some(session) = mark_in(&environment).filter(|id| processes.is_running_session(id)) {
            return Ok(Place::Inside(session.into()));
        }
        // The mark of an ended session vouches for nothing, since its strays may have outlived it.
        is_vouched_for |= !environment.is_empty() && mark_in(&environment).is_none();
    }
    Ok(if has_lost_leader && !is_vouched_for { Place::Untraceable } else { Place::Outside })
}

enum Ancestry {
    Held(String),
    /// No holder is among these, which are the process and its ancestors.
    Free(Vec<u32>),
}

/// Takes the outermost holder, because a process inside a session could pose as another session's holder.
fn ancestry(processes: &impl Processes, start: u32) -> io::Result<Ancestry> {
    let (mut pid, mut line, mut session) = (start, Vec::new(), None);
    // Pid 0 is a process in an outer pid namespace, which no holder here can have started.
    while pid > 1 {
        if line.len() == MAX_ANCESTORS {
            return Err(io::Error::other("the process has too many ancestors"));
        }
        let (held, parent) = match processes.held_session(pid).and_then(|held| Ok((held, processes.parent(pid)?))) {
            Ok(read) => read,
            Err(_) if pid != start && processes.is_another_users(pid) => break,
            Err(error) => return Err(error),
        };
        line.push(pid);
        (session, pid) = (held.or(session), parent);
    }
    Ok(session.map_or(Ancestry::Free(line), Ancestry::Held))
}

/// Gives the id of the session that an environment was made for.
pub fn mark_in(environment: &[String]) -> Option<&str> {
    environment.iter().find_map(|entry| entry.strip_prefix(SESSION_VARIABLE)?.strip_prefix('='))
}

/// Gives every process below the roots, each before those that it started. `parents` pairs each process with its parent.
pub fn descendants(parents: &[(u32, u32)], roots: &[u32]) -> Vec<u32> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for (pid, parent) in parents {
        children.entry(*parent).or_default().push(*pid);
    }
    let (mut found, mut unvisited) = (Vec::new(), roots.to_vec());
    while let Some(pid) = unvisited.pop() {
        let below = children.remove(&pid).unwrap_or_default();
        found.extend(&below);
        unvisited.extend(below);
    }
    found
}

/// Gives a holder's descendants and the orphans that have left its tree, each before those that it started.
///
/// An orphan is the session's if it has the session's mark or is one of the `earlier` members. So is one whose terminal
/// session a member leads, or an earlier member did.
pub fn with_strays(
    processes: &impl Processes,
    parents: &[(u32, u32)],
    holder: Option<u32>,
    session: &str,
    earlier: &Births,
) -> Vec<u32> {
    let others = || parents.iter().map(|(pid, _)| *pid).filter(|pid| Some(*pid) != holder && *pid > 1);
    // An earlier member's number may have passed to another program.
    let was_a_member =
        |pid: u32| earlier.get(&pid).is_some_and(|birth| birth.is_some() && *birth == processes.birth(pid));
    let mut members: HashSet<_> =
        others().filter(|pid| was_a_member(*pid) || mark_in(&processes.environment(*pid)) == Some(session)).collect();
    let running: HashSet<_> = others().collect();
    loop {
        let count = members.len();
        let roots: Vec<_> = members.iter().copied().chain(holder).collect();
        members.extend(descendants(parents, &roots).into_iter().filter(|pid| Some(*pid) != holder));
        let is_ours =
            |leader: u32| members.contains(&leader) || earlier.contains_key(&leader) && !running.contains(&leader);
        let led: Vec<_> = others().filter(|pid| processes.leader(*pid).is_some_and(is_ours)).collect();
        members.extend(led);
        if members.len() == count {
            break;
        }
    }
    let is_top = |(pid, parent): &&(u32, u32)| members.contains(pid) && !members.contains(parent);
    let tops: Vec<_> = parents.iter().filter(is_top).map(|(pid, _)| *pid).collect();
    let below = descendants(parents, &tops).into_iter().filter(|pid| Some(*pid) != holder);
    tops.iter().copied().chain(below).collect()
}
