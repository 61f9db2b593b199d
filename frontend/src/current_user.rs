//! The user of this page. Entry point: [`CurrentUser`].
//!
//! Invariant: it is set before the app renders and never changes. A change of user or role reloads the page.

use std::sync::OnceLock;

use samovar_api::accounts::{Identity, Role};

/// Not a context, so that dialogs, commands and tasks can read it too.
static IDENTITY: OnceLock<Identity> = OnceLock::new();

#[derive(Clone, Copy)]
pub struct CurrentUser(Option<&'static Identity>);

impl CurrentUser {
    pub fn initialize(identity: Identity) {
        _ = IDENTITY.set(identity);
    }

    pub fn get() -> Self {
        Self(IDENTITY.get())
    }

    /// `None` before the login.
    pub fn identity(self) -> Option<&'static Identity> {
        self.0
    }

    /// `None` on a server without accounts, where the user has every role.
    pub fn name(self) -> Option<&'static str> {
        self.0?.user.as_deref()
    }

    pub fn has_role(self, role: Role) -> bool {
        self.0.is_some_and(|identity| identity.role >= role)
    }
}

/// Whether the user may change files, preview steps and see data rows.
pub fn can_edit() -> bool {
    CurrentUser::get().has_role(Role::Editor)
}

/// Whether the user may start and stop runs, and read their logs.
pub fn can_operate() -> bool {
    CurrentUser::get().has_role(Role::Operator)
}
