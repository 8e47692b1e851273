//! Which Z3 was loaded.

pub fn z3_version() -> &'static str {
    z3::full_version()
}

/// Another release may number its operators differently, so that its terms would be misread.
pub fn refuse_unknown_z3(version: &str) -> Result<(), String> {
    let numbers = |text: &str| -> Vec<u32> {
        text.trim_start_matches("Z3 ").split('.').take(2).map_while(|number| number.parse().ok()).collect()
    };
    let (oldest, too_new) = (env!("SALCHECK_Z3_OLDEST"), env!("SALCHECK_Z3_TOO_NEW"));
    match (numbers(oldest)..numbers(too_new)).contains(&numbers(version)) {
        true => Ok(()),
        false => Err(format!(
            "the Z3 library that was loaded is {version}; salcheck needs one from {oldest} and before {too_new}"
        )),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_releases_that_the_bindings_fit_are_accepted() {
        let versions = ["4.13.3.0", "Z3 5.2.9.0", "Z3 5.3.0.0", super::z3_version(), "5.10.0.0", "6.0.0.0", ""];
        assert_eq!(
            versions.map(|it| super::refuse_unknown_z3(it).is_ok()),
            [false, false, true, true, false, false, false]
        );
    }
}
