//! The named points of a restore, at which a test may stop it.

use anyhow::Result;

#[cfg(test)]
pub type Hook = Box<dyn FnMut(&str) -> Result<()>>;

#[cfg(test)]
thread_local! {
    pub static HOOK: std::cell::RefCell<Option<Hook>> = const { std::cell::RefCell::new(None) };
}

pub fn point(name: &str) -> Result<()> {
    sayso_system::chaos::point(name);
    #[cfg(test)]
    HOOK.with_borrow_mut(|hook| hook.as_mut().map_or(Ok(()), |hook| hook(name)))?;
    Ok(())
}
