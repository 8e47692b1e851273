mod algebraic;
mod rules;
mod systems;
mod terms;
