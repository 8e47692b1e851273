mod completion;
mod fixture;
mod information;
mod mistakes;
mod navigation;
mod rename;
mod robustness;
