// Runs every rule on a run.
#pragma once
