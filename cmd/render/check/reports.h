// The reports of `check`.
#pragma once
