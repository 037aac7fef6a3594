// Where `run --nan` puts its probes.
#pragma once
