mod algebraic;
mod systems;
mod terms;
