#![cfg_attr(fuzzing, no_main)]

samovar_fuzz::target!(|input| {
    let [mask, text] = samovar_fuzz::split_input(input);
    samovar_shared::fuzzing::check_mask(&mask, &text);
});
