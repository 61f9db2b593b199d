#![cfg_attr(fuzzing, no_main)]

samovar_fuzz::target!(|input| {
    let [pattern, replacement, text] = samovar_fuzz::split_input(input);
    samovar_operators::fuzzing::check_regex(&pattern, &replacement, &text);
});
