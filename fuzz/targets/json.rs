#![cfg_attr(fuzzing, no_main)]

samovar_fuzz::target!(|input| {
    let [path, document] = samovar_fuzz::split_input(input);
    samovar_operators::fuzzing::check_json(&path, &document);
});
